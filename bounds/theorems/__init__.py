"""One theorem to a file, in the template of `bounds.theorem`. Files that begin with _ hold what several share."""
