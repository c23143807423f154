"""Our optimisers behind other libraries' interfaces."""
