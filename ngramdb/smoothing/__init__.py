"""One file for each smoothing method, and the recursion that they share."""
