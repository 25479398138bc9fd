{{/* A few queries for each pattern among many others, which shows work that is repeated for each finding. */}}
{{ template "mixed.sql" . }}
{{ $few := int (div . 20) }}
{{ template "last-reading.sql" $few }}
{{ template "range-partition.sql" $few }}
{{ template "parallel-bitmap.sql" $few }}
{{ template "fdw-options.sql" $few }}
