"""The commands. Each reads, calls the library and writes; heavy imports wait inside the verbs."""
