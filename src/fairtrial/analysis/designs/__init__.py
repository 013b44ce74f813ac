"""One file for each way in which evidence can be structured. Each gives a draft."""
