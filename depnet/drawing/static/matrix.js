// A row for each child and a column for each parent, in the network's `order`.

class MatrixPainter {
  constructor(network, state, strongest = network.links.strengths.at(-1)) {
    Object.assign(this, {network, state, strongest: strongest || 1, place: []});
    network.order.forEach((node, at) => { this.place[node] = at; });
    this.labels = network.names.map((name) => shorten(name, 26));
    this.widest = this.labels.reduce((a, b) => (b.length > a.length ? b : a), "");
  }

  fit(viewport) {
    const margin = Math.min(26 + viewport.textWidth(this.widest, 11), viewport.height / 3);
    this.side = Math.min(viewport.width - margin - 40, viewport.height - margin - 2);
    this.unit = this.side / (this.labels.length || 1);
    this.left = margin + (viewport.width - margin - this.side - 40) / 2;
    this.top = margin;
    this.margin = margin;
  }

  reveal(viewport, node) {
    this.fit(viewport);
    const along = (this.place[node] + 0.5) * this.unit;
    viewport.centre(this.left + along, this.top + along, this.unit < 8 ? 12 / this.unit : 1);
  }

  paint(viewport) {
    this.fit(viewport);
    const {context} = viewport;
    const [x0, y0, cell] = [viewport.x(this.left), viewport.y(this.top), this.unit * viewport.zoom];
    const span = this.side * viewport.zoom;
    // The names stay at the edge while the cells slide under them.
    const [left, top] = [Math.max(x0, this.margin), Math.max(y0, this.margin)];
    const [right, bottom] = [Math.min(x0 + span, viewport.width), Math.min(y0 + span, viewport.height)];
    Object.assign(this, {x0, y0, cell, box: [left, top, right, bottom]});
    if (right <= left || bottom <= top) return [];
    context.strokeStyle = FAINT;
    context.strokeRect(left - 0.5, top - 0.5, right - left + 1, bottom - top + 1);
    context.rect(left, top, right - left, bottom - top);
    context.clip();
    const size = cell > 8 ? cell - 1 : Math.max(cell, 1.6);
    const square = (parent, child, colour) => {
      context.fillStyle = colour;
      context.fillRect(x0 + this.place[parent] * cell, y0 + this.place[child] * cell, size, size);
    };
    const shades = range(65).map((step) => ramp(step / 64));
    for (const node of this.network.order) square(node, node, FAINT);
    eachLink(this.network.links, this.state.threshold, (parent, child, strength) =>
      square(parent, child, shades[Math.min(64, Math.ceil((64 * strength) / this.strongest))]));
    if (this.state.picked !== null) {
      const along = this.place[this.state.picked] * cell;
      context.strokeStyle = HIGHLIGHT;
      context.strokeRect(x0 - 1, y0 + along - 0.5, span + 2, size + 1);
      context.strokeRect(x0 + along - 0.5, y0 - 1, size + 1, span + 2);
    }
    return this.names();
  }

  names() {
    const {x0, y0, cell, box: [left, top, right, bottom]} = this;
    const text = (tag, words, x, y, turn, anchor, size = 11) => svg(tag, {"font-size": size,
      "text-anchor": anchor, transform: `translate(${x} ${y}) rotate(${turn})`}, words);
    const isNamed = cell >= 7.5;
    const away = isNamed ? this.margin - 7 : 11;
    const more = isNamed ? "" : " (zoom in for names)";
    const titles = [
      text("text.axis", `parent${more}`, (left + right) / 2, top - away, 0, "middle", 12),
      text("text.axis", "child", left - away, (top + bottom) / 2, -90, "middle", 12)];
    if (!isNamed) return titles;
    const size = Math.min(11, cell);
    return [titles, this.network.order.map((node, at) => {
      const [x, y] = [x0 + (at + 0.5) * cell, y0 + (at + 0.5) * cell];
      return [
        x > left && x < right && text("text", this.labels[node], x, top - 5, -90, "start", size),
        y > top && y < bottom && text("text", this.labels[node], left - 5, y, 0, "end", size)];
    })];
  }

  at(x, y) {
    const [left, top, right, bottom] = this.box ?? [];
    if (!(x >= left && x < right && y >= top && y < bottom)) return null;
    const {names, order, links} = this.network;
    const [parent, child] = [x - this.x0, y - this.y0].map((along) => order[Math.floor(along / this.cell)]);
    if (parent === child) return {node: child, text: names[child]};
    const link = links.parents.findIndex((p, i) => p === parent && links.children[i] === child);
    const strength = link < 0 ? "no link" : `strength ${significant(links.strengths[link])}`;
    return {node: child, text: `${names[parent]} → ${names[child]}\n${strength}`};
  }
}

function rampLegend(strongest) {
  const style = `background: linear-gradient(to right, ${DATA.palette.ramp})`;
  return html("span", "Link strength: 0", html("span.ramp", {style}), significant(strongest || 1));
}
