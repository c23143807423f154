"""The page that `depnet explore` opens. Each view is a module here and a script in static/."""
