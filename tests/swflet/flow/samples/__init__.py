"""Open runs in each stored format, the workflow code that they ran, and the script that wrote them."""
