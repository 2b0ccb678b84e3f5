-- The team's convention: snake_case, no `tbl` before a table's name, and a load time in each row.
local function apply(t)
  t.name = t.name or mdpc.snake_case((t.source_name:gsub("^tbl(%u)", "%1")))
  if not t.query then
    t.naming = "snake_case"
  end
  t.add_columns = t.add_columns or {}
  t.add_columns._loaded_at = "load_time"
end

return { table = apply }
