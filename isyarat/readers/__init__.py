"""Reading users' files as people save them. `tables` reads any table, and `headlines` any file of headlines."""
