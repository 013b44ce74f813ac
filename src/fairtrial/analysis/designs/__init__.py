"""One file for each way in which evidence can be structured: how it gives scores, leads and levels."""
