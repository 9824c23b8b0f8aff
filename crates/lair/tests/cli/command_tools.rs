//! Command tools, their scope, findings and the audit log.
