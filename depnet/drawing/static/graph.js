// Nodes and links. `state` holds the `pairs` to draw, the `picked` node, and for each node whether
// it is `given` as evidence and how far that has `moved` it.

const MOST_GRAPH_PAIRS = 4000;
const MOST_PLACED_NAMES = 300;
const SIDES = {top: [0, -1], bottom: [0, 1], right: [1, 0], left: [-1, 0]};

class GraphPicture {
  constructor(network, state) {
    Object.assign(this, {network, state});
    this.strongest = network.links.strengths.at(-1) || 1;
    this.longest = largest([1, ...network.labels.map((label) => label.length)]);
    this.bounds = [0, 1].map((axis) => [smallest, largest].map((end) => end(network.positions.map((p) => p[axis]))));
  }

  /** Sets the pixels of a `unit` of the layout, and the `ends` of both axes. */
  fit(width, height) {
    const room = [width, height];
    const margins = [Math.min(54 + 3 * this.longest, width / 5), 36];
    const units = this.bounds.map(([low, high], axis) => (room[axis] - 2 * margins[axis]) / Math.max(high - low, 1));
    this.unit = Math.min(...units, 130);
    const stretch = this.longest <= 3 ? 1.35 : 2; // names need more room across than down
    this.ends = this.bounds.map(([low, high], axis) =>
      [-1, 1].map((side) => (low + high) / 2 + (side * room[axis]) / 2 / Math.min(units[axis], stretch * this.unit)));
  }

  place(node) {
    if (!this.ends) return {shares: [0.5, 0.5], zoom: 1};
    const shares = this.ends.map(([low, high], axis) => (this.network.positions[node][axis] - low) / (high - low));
    return {shares, zoom: this.unit < 20 ? 45 / this.unit : 1};
  }

  option(width, height, zoom) {
    this.fit(width, height);
    const {network: {names, positions}, state: {picked, moved}} = this;
    const isNear = ({parent, child}) => parent === picked || child === picked;
    const links = this.state.pairs.filter((link, rank) => rank < MOST_GRAPH_PAIRS || isNear(link));
    const near = new Set([picked, ...links.filter(isNear).flatMap(({parent, child}) => [parent, child])]);
    const size = clamp(0.66 * this.unit, 5, this.longest <= 3 ? 30 : 20);
    const [xAxis, yAxis] = this.ends.map(([min, max], axis) => ({min, max, show: false, inverse: axis === 1}));
    const halos = {type: "scatter", silent: true, z: 1, itemStyle: {color: HIGHLIGHT, opacity: 0.22},
      data: (moved ?? []).flatMap((far, node) =>
        (far > 0.02 ? [{value: positions[node], symbolSize: size * (1.1 + 1.9 * Math.sqrt(far))}] : []))};
    const label = this.label(size);
    const head = clamp(size / 2, 6, 11);
    const points = positions.map((at) => [width, height].map((room, axis) =>
      (zoom * room * at[axis]) / (this.ends[axis][1] - this.ends[axis][0])));
    const across = this.ends[0].map((end) => (zoom * width * end) / (this.ends[0][1] - this.ends[0][0]));
    const places = label.position === "inside" ? [] : this.namePlaces(points, links, {size, head, across, fontSize: label.fontSize});
    return {
      xAxis, yAxis, grid: {left: 0, right: 0, top: 0, bottom: 0},
      tooltip: tooltip(({data}) => (data.link ? linkLines(names, data.link) : [names[data.node]])),
      series: [halos, {
        type: "graph", coordinateSystem: "cartesian2d", symbolSize: size, edgeSymbolSize: head,
        label, labelLayout: {hideOverlap: true}, emphasis: {scale: false},
        data: names.map((_, node) => this.node(node, picked !== null && !near.has(node), places[node])),
        links: links.map((link) => this.link(link, size, isNear(link) ? 1 : picked === null ? 0.8 : 0.3))}]};
  }

  label(size) {
    const isInside = this.longest <= 3 && size >= 6 * Math.max(this.longest, 2);
    const fontSize = isInside ? Math.min(13, (1.4 * size) / Math.max(this.longest, 2.3)) : this.network.names.length <= 40 ? 13 : 11;
    return {show: true, position: isInside ? "inside" : "top", distance: 2, color: INK, fontSize,
      textBorderColor: "#fff", textBorderWidth: 3, formatter: ({dataIndex}) => this.network.labels[dataIndex]};
  }

  /**
   * A name goes on the side of its node where it covers least, and never over an arrowhead if it can
   * help it, since the link would seem to go both ways. What still overlaps shows on zooming in.
   */
  namePlaces(points, links, {size, head, across, fontSize}) {
    if (points.length > MOST_PLACED_NAMES) return points.map(() => ({distance: head + 2}));
    const heads = links.filter(({back}) => !back).map(({parent, child}) => {
      const along = points[parent].map((from, axis) => from - points[child][axis]);
      const centre = along.map((step, axis) => points[child][axis] + (step / Math.hypot(...along)) * (size + head) / 2);
      return {centre, half: [head / 2, head / 2], cost: 10};
    });
    const taken = [...heads, ...points.map((centre) => ({centre, half: [size / 2, size / 2], cost: 1}))];
    const covered = ({centre, half}) => taken.reduce((sum, other) => sum + other.cost *
      [0, 1].every((axis) => Math.abs(other.centre[axis] - centre[axis]) < other.half[axis] + half[axis]), 0);
    return this.network.labels.map((label, node) => {
      const half = [textWidth(label, fontSize) / 2 + 1, fontSize / 2 + 1];
      const places = [2, head + 3].flatMap((distance) => Object.entries(SIDES).map(([position, way]) => ({position, distance,
        half, cost: 1, centre: points[node].map((at, axis) => at + way[axis] * (size / 2 + distance + half[axis]))})));
      const isCut = ({centre: [x]}) => x - half[0] < across[0] || x + half[0] > across[1];
      const costs = places.map((place) => covered(place) + 5 * isCut(place));
      const best = places[costs.indexOf(smallest(costs))];
      taken.push(best);
      return {position: best.position, distance: best.distance};
    });
  }

  node(node, isFaded, place) {
    const group = this.network.groups[node];
    const isPicked = node === this.state.picked;
    const ring = this.state.given?.[node] ? HIGHLIGHT : isPicked && INK;
    return {node, value: this.network.positions[node], label: {...place, ...(isPicked && {fontWeight: "bold"})},
      itemStyle: {color: group < 0 ? "#aab2bd" : category(group), opacity: isFaded ? 0.45 : 1,
        borderColor: ring || "#fff", borderWidth: ring ? 3 : 1}};
  }

  /** Two ways is one plain line, and one way has an arrowhead. The weakest is still plain to see. */
  link(link, size, presence) {
    const width = 1 + ((3 * link.strength) / this.strongest) * Math.min(1, size / 20);
    const opacity = presence * (0.5 + 0.5 * Math.min(link.strength / this.network.typical, 1));
    return {link, node: link.child, source: link.parent, target: link.child,
      symbol: ["none", link.back ? "none" : "arrow"],
      lineStyle: {width, opacity, color: signColour(link) ?? (presence === 1 ? INK : MUTED),
        type: (link.confidence ?? 1) < DATA.palette.doubtful ? "dashed" : "solid"}};
  }
}
