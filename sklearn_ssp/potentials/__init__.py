"""Knowledge-based potentials, and threading sequences onto structures with them."""
