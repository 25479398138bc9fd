{{/* Ordinary tables with four queries each, of ten forms. Most of them lack an index. */}}
{{ range $i := until . }}{{ $t := print "t" $i }}{{ $p := print "t" (div $i 2) }}
CREATE TABLE public.{{ $t }} (
    id bigint GENERATED ALWAYS AS IDENTITY,
    tenant_id integer NOT NULL,
    parent_id bigint,
    code character varying(40) NOT NULL,
    status text DEFAULT 'new'::text NOT NULL,
    amount numeric(12,2) CHECK (amount >= 0),
    attributes jsonb,
    note text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);
ALTER TABLE ONLY public.{{ $t }} ADD CONSTRAINT {{ $t }}_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX {{ $t }}_code ON public.{{ $t }} USING btree (tenant_id, code) WHERE (deleted_at IS NULL);
ALTER TABLE ONLY public.{{ $t }} ADD CONSTRAINT {{ $t }}_parent FOREIGN KEY (parent_id) REFERENCES public.{{ $p }}(id);
{{ range $k := until 4 }}{{ $form := mod (add $i (mul $k (index (list 1 3 7 9) (mod (div $i 10) 4)))) 10 }}
{{ if eq $form 0 }}SELECT * FROM {{ $t }} WHERE id = $1;
{{ else if eq $form 1 }}SELECT id, code, amount FROM {{ $t }} WHERE tenant_id = $1 AND status = $2
  ORDER BY created_at DESC LIMIT 20;
{{ else if eq $form 2 }}SELECT id, note FROM {{ $t }} WHERE tenant_id = $1 AND code = $2 AND deleted_at IS NULL;
{{ else if eq $form 3 }}SELECT c.id, p.code FROM {{ $t }} c JOIN {{ $p }} p ON p.id = c.parent_id
  WHERE p.tenant_id = $1 AND c.status = 'open';
{{ else if eq $form 4 }}SELECT status, count(*), sum(amount) FROM {{ $t }} WHERE created_at >= $1 AND created_at < $2
  GROUP BY status;
{{ else if eq $form 5 }}SELECT id FROM {{ $p }} p WHERE code IN ($1, $2)
  AND EXISTS (SELECT FROM {{ $t }} c WHERE c.parent_id = p.id AND c.amount > $3);
{{ else if eq $form 6 }}SELECT id, code FROM {{ $t }} WHERE attributes @> $1;
{{ else if eq $form 7 }}WITH due AS (
  SELECT id FROM {{ $t }} WHERE status = 'new' ORDER BY id LIMIT 10 FOR UPDATE SKIP LOCKED
) UPDATE {{ $t }} SET status = $1 FROM due WHERE {{ $t }}.id = due.id;
{{ else if eq $form 8 }}INSERT INTO {{ $t }} (tenant_id, parent_id, code, amount) VALUES ($1, $2, $3, $4) RETURNING id;
{{ else }}DELETE FROM {{ $t }} WHERE id = $1;
{{ end }}{{ end }}{{ end }}
