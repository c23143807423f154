// A row for each child and a column for each parent, in the network's `order`. `state` holds the
// `links` to draw and the `picked` node.

// The ramp's first shades are too pale to tell a weak link from none.
const PALEST = 0.2;
const [SMALLEST_FONT, LARGEST_FONT] = [10, 13];

class MatrixPicture {
  constructor(network, state, strongest = network.links.strengths.at(-1)) {
    Object.assign(this, {network, state, strongest: strongest || 1, at: []});
    this.widest = largest([1, ...network.labels.map((label) => textWidth(label, 10) / 10)]); // in font sizes
    network.order.forEach((node, at) => { this.at[node] = at; });
  }

  place(node) {
    const {length} = this.at;
    return {shares: [0, 1].map(() => (this.at[node] + 0.5) / length), zoom: length / 20};
  }

  /** Where not every name has room, every few are shown, counting from the picked one. None is cut. */
  option(width, height, zoom) {
    const {network: {names, labels, order}, state: {links, picked}, at} = this;
    const margin = 26 + Math.min(LARGEST_FONT * this.widest, Math.max(SMALLEST_FONT * this.widest, 0.3 * height));
    const side = Math.max(Math.min(width - margin - 40, height - margin - 2), 40);
    const cell = (zoom * side) / order.length;
    const fontSize = clamp(cell, SMALLEST_FONT, (margin - 26) / this.widest);
    const every = Math.ceil((fontSize - 1) / cell);
    const axis = (name, options, rotate) => labelAxis(order.map((node) => labels[node]), {name, ...options,
      nameLocation: "middle", nameGap: margin - 16, nameMoveOverlap: false, nameTextStyle: {color: MUTED},
      axisLine: {show: false}, axisLabel: {rotate, fontSize, margin: 4, interval: (i) => (i - (at[picked] ?? 0)) % every === 0,
        color: (i) => (Number(i) === at[picked] ? HIGHLIGHT : INK)}});
    const cells = [
      ...order.map((node, i) => ({node, value: [i, i], colour: node === picked ? INK : FAINT})),
      ...links.map((link) => ({link, node: link.child, value: [at[link.parent], at[link.child]],
        colour: ramp(PALEST + ((1 - PALEST) * link.strength) / this.strongest, this.shades(link))})).reverse()];
    const renderItem = ({dataIndex}, api) => {
      const [[x, y], [cell]] = [api.coord(cells[dataIndex].value), api.size([1, 1])];
      const size = cell > 8 ? cell - 1 : Math.max(cell, 1.6);
      return {type: "rect", shape: {x: x - size / 2, y: y - size / 2, width: size, height: size}, style: {fill: cells[dataIndex].colour}};
    };
    const markLine = {silent: true, symbol: "none", label: {show: false}, lineStyle: {color: HIGHLIGHT, type: "dotted"},
      data: picked === null ? [] : [{xAxis: at[picked]}, {yAxis: at[picked]}]};
    return {
      xAxis: axis("parent", {position: "top"}, 90), yAxis: axis("child", {inverse: true}, 0),
      grid: {left: margin + (width - margin - side - 40) / 2, top: margin, width: side, height: side,
        outerBoundsMode: "none", show: true, borderColor: FAINT},
      tooltip: tooltip(({data}) => (data.link ? linkLines(names, data.link) : [names[data.node]])),
      series: {type: "custom", clip: true, data: cells, renderItem, markLine, encode: {x: 0, y: 1}}};
  }

  shades({effect}) {
    const {ramp: blues, negativeRamp, unsignedRamp} = DATA.palette;
    return effect < 0 ? negativeRamp : effect > 0 || !this.network.links?.effects ? blues : unsignedRamp;
  }
}

function rampLegend(strongest, shades) {
  const style = `background: linear-gradient(to right, ${[PALEST, 0.5, 0.75, 1].map((share) => ramp(share, shades))})`;
  return html("span", "Link strength: 0", html("span.ramp", {style}), significant(strongest || 1));
}
