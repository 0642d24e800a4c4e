"""Word sense induction: sampling each word's uses, clustering their contexts, and a vector for each sense."""
