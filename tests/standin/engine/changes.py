"""SELECT as a statement, INSERT, UPDATE and DELETE. Each is bound to a function that runs it."""

import itertools

from standin.engine import queries, sources
from standin.engine.expressions import bind
from standin.engine.scope import Relation, Scope, Source, Value, constant
from standin.engine.storage import TableColumn, identifiers
from standin.errors import SqlError, unsupported
from standin.values import types


def bind_statement(session, tables, node):
    scope = sources.with_common_tables(Scope(session), tables)
    return globals()["bind_" + node[0]](scope, *node[1:])


def first_select(body):
    if body[0] == "select":
        return body[1]
    return first_select(body[2] if body[0] == "combine" else body[1].body)


def bind_select(scope, query):
    session, select = scope.session, first_select(query.body)
    relation = queries.bind_query(scope, query)
    columns = [c._replace(type=types.INT) if c.type == types.NULL else c for c in relation.columns]
    targets = [alias[1] for _, alias in select.items if isinstance(alias, tuple)]
    if targets and len(targets) != len(columns):
        raise SqlError(141, "A SELECT that assigns a variable must not also retrieve data.", 15)

    def assign():
        count = 0
        for row in relation.rows():
            count += 1
            for name, column, value in zip(targets, relation.columns, row, strict=True):
                session.assign(name, constant(column.type, value))
        session.row_count = count

    def into():
        named = sources.renamed(relation, (), select.into[-1]).columns
        rows = list(relation.rows())
        table = session.new_table(select.into)
        table.columns = [TableColumn(c.name, stored_type(c.type), c.nullable) for c in named]
        for row in rows:
            id = next(identifiers)
            table.write(session.transaction, id, (*row, id))
        session.report_count(len(rows))

    return assign if targets else into if select.into else lambda: session.send(columns, relation)


def stored_type(type):
    return type._replace(label=types.IMPLICIT) if type.collation else type


def storing(scope, value, table, column):
    """A getter of the value in the column's type, which refuses to cut anything but spaces."""
    type = column.type
    if type.length <= 0 or value.type.family not in ("text", "binary"):
        return scope.convert(value, type).get
    held = [None]
    whole = scope.convert(value, types.varying(type, types.MAX)).get
    fitted = scope.convert(Value(types.varying(type, types.MAX), lambda: held[0]), type).get

    def get():
        held[0] = data = whole()
        if isinstance(data, str):
            data = data.rstrip(" ") if type.unicode else type.collation.encode(data.rstrip(" "))
        if data and len(data) > type.length:
            where = f"table '{table.schema}.{table.name}', column '{column.name}'"
            raise SqlError(2628, f"String or binary data would be truncated in {where}.")
        return fitted()

    return get


def default_of(scope, table, column):
    value = bind(scope, column.default) if column.default else constant(types.NULL, None)
    return storing(scope, value, table, column)


def row_finisher(session, table):
    """A function that fills in a row's generated values, checks it, and returns it as a tuple."""
    scope = Scope(session)
    source = Source(Relation(table.columns, list))
    scope.sources.append(source)
    generated = []
    for position, column in enumerate(table.columns):
        if column.computed:
            generated.append(
                (position, scope.convert(bind(scope, column.computed), column.type).get)
            )
        elif column.type.name == "timestamp":
            generated.append(
                (position, lambda: table.database.next_rowversion(session.transaction))
            )
    checks = [(c.name, bind(scope, c.test).get) for c in table.constraints if c.kind == "check"]

    def finish(row):
        source.row = row
        for position, get in generated:
            row[position] = get()
        for column, value in zip(table.columns, row, strict=False):
            if value is None and not column.nullable:
                where = f"column '{column.name}', table '{table.schema}.{table.name}'"
                raise SqlError(515, f"Cannot insert the value NULL into {where}.")
        for name, test in checks:
            if test() is False:
                raise SqlError(547, f'The statement conflicted with the CHECK constraint "{name}".')
        return tuple(row)

    return finish


def write_rows(session, table, rows):
    finish = row_finisher(session, table)
    rows = [finish(row) for row in rows]
    for row in rows:
        table.write(session.transaction, row[-1], row)
    table.check_unique(rows)
    session.report_count(len(rows))


def writable_positions(session, table, names, inserting):
    positions = [table.position(name) for name in names]
    if len(set(positions)) < len(positions):
        raise SqlError(264, "A column name is specified more than once.")
    for column in (table.columns[position] for position in positions):
        if column.computed or column.type.name == "timestamp":
            raise SqlError(273 if inserting else 272, f"Cannot set the column '{column.name}'.")
        allowed = inserting and session.options.get(("identity_insert", table.name.lower()))
        if column.identity and not allowed:
            message = f"Cannot set an explicit value for the identity column '{column.name}'."
            raise SqlError(544 if inserting else 8102, message)
    return positions


def next_identity(session, table, column):
    seed, step = column.identity
    session.last_identity = seed + step * table.identities_used
    table.identities_used += 1
    return session.last_identity


def bind_insert(scope, name, names, body):
    session = scope.session
    table = session.require(name, ("table",))
    if names == ():
        given = (c for c in table.columns if not (c.identity or c.computed))
        names = [column.name for column in given if column.type.name != "timestamp"]
    positions = writable_positions(session, table, names or (), inserting=True)
    defaults = [
        (lambda c=c: next_identity(session, table, c))
        if c.identity
        else default_of(scope, table, c)
        for c in table.columns
    ]

    def getters(values):
        if len(values) != len(positions):
            raise SqlError(213, "The number of supplied values does not match the columns.")
        row = list(defaults)
        for position, value in zip(positions, values, strict=True):
            if value:
                row[position] = storing(scope, value, table, table.columns[position])
        return [*row, identifiers.__next__]

    if body[0] == "values":
        if len(body[1]) > 1000:
            raise SqlError(10738, "The number of row value expressions exceeds 1000.", 15)
        rows = [getters([n != ("default",) and bind(scope, n) for n in row]) for row in body[1]]
        return lambda: write_rows(session, table, [[get() for get in row] for row in rows])
    source = Source(queries.bind_query(scope, body[1]))
    row = getters([scope.column(source, at) for at in range(len(source.relation.columns))])
    return lambda: write_rows(session, table, [[get() for get in row] for _ in source.scan()])


def bind_target(scope, name, top, tables, where):
    """The source whose rows change, and a scan that stops once at each of them."""
    scan = sources.bind_tables(scope, tables) if tables else None
    found = scope.sources_named(name)
    if not found:
        table = scope.session.find(name)
        found = [source for source in scope.sources if table and source.relation.table is table]
    if not found:
        scope.sources, own = [], ("source", ("table", name), None, ())
        scan = sources.bind_tables(scope, ("join", "cross", own, tables, None) if tables else own)
        found = scope.sources[:1]
    target = found[0]
    if not target.relation.table:
        raise unsupported("changing rows through a view or a common table expression")
    scan = sources.bind_where(scope, scan, where)
    limit = bind(scope, top).get if top else lambda: None

    def each_once():
        seen = {None}
        for _ in scan():
            if target.row[-1] not in seen:
                seen.add(target.row[-1])
                yield target.row

    return target.relation.table, lambda: itertools.islice(each_once(), limit())


def bind_update(outer, name, top, assignments, tables, where):
    scope = outer.child()
    table, targets = bind_target(scope, name, top, tables, where)
    names = [column for column, _ in assignments]
    positions = writable_positions(scope.session, table, names, inserting=False)
    getters = {
        position: storing(scope, bind(scope, node), table, table.columns[position])
        for position, (_, node) in zip(positions, assignments, strict=True)
    }

    def changed(row):
        return [getters[at]() if at in getters else value for at, value in enumerate(row)]

    return lambda: write_rows(scope.session, table, [changed(row) for row in targets()])


def bind_delete(scope, name, top, tables, where):
    table, targets = bind_target(scope.child(), name, top, tables, where)

    def run():
        ids = [row[-1] for row in targets()]
        for id in ids:
            table.write(scope.session.transaction, id, None)
        scope.session.report_count(len(ids))

    return run
