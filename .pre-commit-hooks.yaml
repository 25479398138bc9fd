- id: schemagen
  name: schemagen
  description: Fail when the commit adds queries that need a migration
  entry: schemagen plan --check
  args: [--base=HEAD]
  language: golang
  files: (?i)(\.sql|\.tmpl|(^|/)schemagen\.yaml)$
  pass_filenames: false
  require_serial: true
