"""Every Cypher statement, one file each, and the catalog that loads them."""
