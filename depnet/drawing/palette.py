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
#: From weak to strong, for a link whose effect is negative, and for one that has no sign.
NEGATIVE_RAMP = ("#fdf1e8", "#f6c29b", "#e5853a", "#b84e00", "#642a00")
UNSIGNED_RAMP = ("#f2f4f6", "#c3cad4", "#8b95a3", "#5b6675", "#1b2430")
POSITIVE, NEGATIVE = CATEGORIES[0], CATEGORIES[5]
#: A link less sure than this is dashed.
DOUBTFUL = 0.5


def link_colour(effect: float) -> str:
    """Grey for NaN, which is the effect of a link with no sign."""
    return POSITIVE if effect > 0 else NEGATIVE if effect < 0 else MUTED
