"""The last stage of a committee, which joins its members' opinions."""
