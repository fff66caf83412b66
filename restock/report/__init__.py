"""Published results, put before people: the order list, the explanation and the page."""
