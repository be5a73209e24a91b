"""Posts and private messages: their revisions, their asides, and the rolls of their tags."""
