CREATE TABLE notes (
  id uuid PRIMARY KEY DEFAULT uuid_generate_v4(),
  user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE,
  written_at timestamptz NOT NULL
);
CREATE INDEX notes_id_idx ON notes (id);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_notes ON notes USING (user_id = auth.uid());
CREATE POLICY own_files ON storage.objects USING ((storage.foldername(name))[1] = auth.uid()::text);
