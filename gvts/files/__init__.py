"""Opening inputs and replacing outputs safely, with the pipe conventions of the shell."""
