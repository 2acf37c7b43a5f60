"""The nodes as data, and the two ways to start them."""
