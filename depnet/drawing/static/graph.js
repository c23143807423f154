// Nodes and links. `state` holds the `threshold`, the `picked` node, and for each node whether it
// is `given` as evidence and how far that has `moved` it.

class GraphPainter {
  constructor(network, state) {
    Object.assign(this, {network, state, points: []});
    const {names, links, positions} = network;
    this.strongest = links.strengths.at(-1) || 1;
    this.labels = names.map((name) => shorten(name, 32));
    this.longest = largest([1, ...this.labels.map((label) => label.length)]);
    this.strengthOf = new Map();
    const weights = names.map(() => 0);
    eachLink(links, 0, (parent, child, strength) => {
      this.strengthOf.set(parent * names.length + child, strength);
      weights[child] += strength;
    });
    this.byWeight = range(names.length).sort((a, b) => weights[b] - weights[a]);
    this.bounds = [0, 1].map((axis) => [smallest, largest].map((end) => end(positions.map((p) => p[axis]))));
  }

  fit(viewport) {
    const room = [viewport.width, viewport.height];
    const margins = [Math.min(54 + 2.2 * this.longest, room[0] / 5), 36];
    const units = this.bounds.map(([low, high], axis) => (room[axis] - 2 * margins[axis]) / Math.max(high - low, 1));
    this.unit = Math.min(...units, 130);
    const stretch = this.longest <= 3 ? 1.35 : 2; // names need more room across than down
    this.home = (node) => this.bounds.map(([low, high], axis) => room[axis] / 2 +
      (this.network.positions[node][axis] - (low + high) / 2) * Math.min(units[axis], stretch * this.unit));
  }

  reveal(viewport, node) {
    this.fit(viewport);
    viewport.centre(...this.home(node), this.unit < 20 ? 45 / this.unit : 1);
  }

  paint(viewport) {
    this.fit(viewport);
    this.points = range(this.labels.length).map(this.home).map(([x, y]) => [viewport.x(x), viewport.y(y)]);
    this.radius = clamp(0.33 * this.unit * viewport.zoom, 1.5, this.longest <= 3 ? 15 : 10);
    const isInside = this.longest <= 3 && this.radius >= 3 * Math.max(this.longest, 2);
    const near = this.paintLinks(viewport.context);
    const shown = this.byWeight.filter((node) => {
      const [x, y] = this.points[node];
      return x > -20 && y > -20 && x < viewport.width + 20 && y < viewport.height + 20;
    });
    const isFaded = (node) => near.size > 0 && !near.has(node);
    for (const node of shown) this.paintNode(viewport.context, node, isInside, isFaded(node));
    const text = (tag, node, x, y, size) => svg(tag, {x, y, "text-anchor": "middle", "font-size": size,
      opacity: isFaded(node) ? 0.6 : 1, "font-weight": node === this.state.picked && 700}, this.labels[node]);
    if (isInside) {
      const size = Math.min(13, (2.8 * this.radius) / Math.max(this.longest, 2.3));
      return shown.map((node) => text("text", node, ...this.points[node], size));
    }
    const wanted = [...shown.filter((node) => near.has(node)), ...shown.filter((node) => !near.has(node))];
    const size = shown.length <= 40 ? 13 : 11;
    return this.placeLabels(viewport, wanted.slice(0, this.radius < 7 ? near.size : 300), shown, size)
      .map(([node, x, y]) => text("text.halo", node, x, y, size));
  }

  /** Two ways is one plain line, and one way has an arrowhead. Gives the picked node's neighbourhood. */
  paintLinks(context) {
    const {threshold, picked} = this.state;
    const near = new Set(picked === null ? [] : [picked]);
    eachLink(this.network.links, threshold, (parent, child, strength) => {
      const back = this.strengthOf.get(child * this.labels.length + parent) ?? -1;
      if (back > strength || (back === strength && parent > child)) return;
      const isNear = picked === parent || picked === child;
      if (isNear) near.add(parent).add(child);
      const share = strength / this.strongest;
      const bold = Math.min(strength / this.network.typical, 1);
      const [[x0, y0], [x1, y1]] = [this.points[parent], this.points[child]];
      context.globalAlpha = isNear ? 0.25 + 0.7 * bold : (0.08 + 0.72 * bold) * (picked === null ? 1 : 0.35);
      context.strokeStyle = context.fillStyle = isNear ? INK : MUTED;
      context.lineWidth = (0.6 + 3 * share) * Math.min(1, this.radius / 12 + 0.15);
      const length = Math.hypot(x1 - x0, y1 - y0) || 1;
      const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
      const head = back < threshold && this.radius >= 4 ? Math.min(0.7 * this.radius, 7) + context.lineWidth : 0;
      const [x, y] = [x1 - dx * (this.radius + head), y1 - dy * (this.radius + head)];
      context.beginPath();
      context.moveTo(x0, y0);
      context.lineTo(x, y);
      context.stroke();
      if (!head) return;
      context.beginPath();
      context.moveTo(x + dx * head, y + dy * head);
      for (const side of [0.45, -0.45]) context.lineTo(x + side * dy * head, y - side * dx * head);
      context.fill();
    });
    return near;
  }

  paintNode(context, node, isInside, isFaded) {
    const group = this.network.groups[node];
    const colour = group < 0 ? "#aab2bd" : category(group);
    const disc = (radius, fillStyle, globalAlpha) => {
      Object.assign(context, {fillStyle, globalAlpha}).beginPath();
      context.arc(...this.points[node], radius, 0, 2 * Math.PI);
      context.fill();
    };
    const {radius, state} = this;
    if (state.moved?.[node] > 0.02) disc(radius * (1.1 + 1.9 * Math.sqrt(state.moved[node])), HIGHLIGHT, 0.22);
    if (state.given?.[node]) disc(radius + 5, HIGHLIGHT, 1);
    if (node === state.picked) disc(radius + 3, INK, 1);
    disc(radius + (radius > 4), "#fff", 1);
    disc(radius, colour, isFaded ? 0.35 : 1);
    if (isInside) disc(radius - 1.5, "#fff", 0.68);
  }

  /** Each name on the first free side of its node; one with no free side waits for a zoom. */
  placeLabels(viewport, wanted, shown, size) {
    const taken = shown.map((node) => [...this.points[node], this.radius, this.radius]);
    return wanted.flatMap((node) => {
      const [across, down] = [viewport.textWidth(this.labels[node], size) / 2 + 1, size / 2 + 1];
      const [x, y] = this.points[node];
      const [dx, dy] = [this.radius + across + 3, this.radius + down + 3];
      const inside = clamp(x, across, viewport.width - across);
      const free = [[inside, y - dy], [inside, y + dy], [x + dx, y], [x - dx, y]].find(([u, v]) =>
        u >= across && u <= viewport.width - across &&
        !taken.some(([a, b, w, h]) => Math.abs(a - u) < w + across && Math.abs(b - v) < h + down));
      if (!free) return [];
      const air = shown.length > 60 ? size : 0; // in a crowd, fewer names are easier to read
      taken.push([...free, across + 2 * air, down + air]);
      return [[node, ...free]];
    });
  }

  at(x, y) {
    const gaps = this.points.map(([a, b]) => Math.hypot(a - x, b - y));
    const node = gaps.indexOf(smallest(gaps));
    if (node < 0 || gaps[node] > this.radius + 4) return null;
    const parents = this.network.links.children.filter((child) => child === node).length;
    return {node, text: `${this.network.names[node]}\n${counted(parents, "parent")}`};
  }
}
