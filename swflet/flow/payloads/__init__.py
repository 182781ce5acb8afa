"""How Python values become the text that SWF stores, and come back.

`values` is the way in. It has `annotations` build a `codec` for a declared type, out of those in `leaves`,
`containers`, `records` and `models`. `packing` then makes long text fit SWF.
"""
