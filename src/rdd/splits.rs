//! Text files cut into splits, as Hadoop cuts them.
