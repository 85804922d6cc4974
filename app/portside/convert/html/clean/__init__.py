"""Steps that change a page's tree, so that it holds what a person sees, in one form for each thing."""
