"""The colours of every page and plot, all safe for colour-blind readers."""

#: Okabe and Ito's palette, with grey for black.
CATEGORIES = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#7f7f7f",
)
#: From weak to strong. Lightness alone carries the order.
RAMP = ("#eef4fa", "#a9cbe8", "#4b94cb", "#135c9e", "#0a2a56")
INK, MUTED, FAINT = "#1b2430", "#5b6675", "#d9dee5"
