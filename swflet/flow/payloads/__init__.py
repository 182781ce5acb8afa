"""How Python values become the text that SWF stores, and come back."""
