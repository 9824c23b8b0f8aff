//! lair's layered settings, secrets, project trust and agent files.
