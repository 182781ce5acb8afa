"""The rules of a rewind: where a history is cut, what follows the cut, and the run that begins from it."""
