"""What each kind of plugin must provide, and the data that passes between them."""
