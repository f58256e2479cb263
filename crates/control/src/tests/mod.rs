mod lines;
mod links;
mod saving;
