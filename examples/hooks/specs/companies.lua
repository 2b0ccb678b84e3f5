-- Business Central names a company's table <company>$<table>$<extension id>.
-- This loads the wanted tables of every company in the catalog, so a new company needs no edit.
local wanted = { Item = true, Currency = true }

local function tables(pipeline, catalog)
  assert(catalog, "pipeline " .. pipeline.name .. " needs a catalog: run `mdpc discover`")
  local found = {}
  for _, source in ipairs(catalog.tables) do
    local company, name = source.name:match("^([^$]+)%$([^$]+)%$[%x-]+$")
    if wanted[name] then
      found[source.label] = {
        name = mdpc.snake_case(company .. " " .. name),
        add_columns = { company = { value = company } },
      }
    end
  end
  return found
end

return { tables = tables }
