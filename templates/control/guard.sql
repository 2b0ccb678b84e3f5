IF EXISTS (SELECT 1 FROM {{schema}}.store WHERE format_version > {{version}})
    THROW 50000, 'A newer mdpc has written this control store. Build with that version.', 1;
IF EXISTS (SELECT 1 FROM {{schema}}.store WHERE project <> {{project}})
    THROW 50000, 'This control schema belongs to another project. Set control.schema, or after renaming a project update its name in the table store.', 1;
