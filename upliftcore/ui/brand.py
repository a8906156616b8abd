"""The product's name and mark: a curve that rises above the line of random picking."""

NAME = "Upliftcore"
_SHAPES = (
    '<rect width="32" height="32" rx="7" fill="#1670B8"/>'
    '<g fill="none" stroke="#fff" stroke-linecap="round">'
    '<path d="M7 25 25 9" stroke-width="1.6" opacity=".6"/><path d="M7 25C8 12 14 6 25 9" stroke-width="3"/></g>'
)
# One blue for both themes, since an image cannot see which of them the page has.
_WORD = (
    '<text x="40" y="23" textLength="104" lengthAdjust="spacingAndGlyphs" font-family="system-ui, sans-serif" '
    f'font-size="20" font-weight="700" fill="#2482CC">{NAME}</text>'
)
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="32" viewBox="0 0 {0} 32">{1}</svg>'
MARK = _SVG.format(32, _SHAPES)
LOGO = _SVG.format(146, _SHAPES + _WORD)
