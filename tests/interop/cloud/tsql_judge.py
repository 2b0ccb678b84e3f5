"""Judges of emitted T-SQL: a real grammar, and a list of what a Fabric Warehouse lacks."""

import atexit
import functools
import json
import os
import re
import subprocess
from pathlib import Path

from support.project import REPOSITORY

LITERAL_OR_NAME = re.compile(
    r"'(?:[^']|'')*'|\[(?:[^\]]|\]\])*\]|@\w+(?!\w|\s+(?:AS\s+)?TABLE)|--.*"
)
NO_COLUMN_TYPES = (
    r"nvarchar|nchar|ntext|text|datetime|smalldatetime|datetimeoffset|money|smallmoney|tinyint|xml"
    r"|image|sql_variant|hierarchyid|geography|geometry|binary|(?:datetime2|time)(?!\w|\([0-6]\))"
)
NOT_IN_A_WAREHOUSE = [
    r"\bMERGE\b",  # it has one, but even one that only inserts conflicts with other writers
    r"\bALTER\s+COLUMN\b",
    r"\bIDENTITY(_INSERT)?\b",
    r"\bDEFAULT\b",
    r"\bSET\s+(ROWCOUNT|TRANSACTION|XACT_ABORT)\b",
    r"\b(XACT_STATE|COL_LENGTH|DATABASE_PRINCIPAL_ID)\s*\(",  # error 15871
    r"\bFOR\s+(XML|JSON)\b",
    r"\bSAVE\s+TRAN",
    r"\b(CURSOR|TRIGGER|SEQUENCE|SYNONYM|INDEX)\b",
    r"@\w+\s+(AS\s+)?TABLE\b",
    r"\bOUTPUT\s+(inserted|deleted)\.",
    r"\b(sp_getapplock|UPDLOCK|HOLDLOCK|TABLOCKX?)\b",
    r"\bCREATE\s+TABLE\b[^;]*\b(PRIMARY\s+KEY|UNIQUE|REFERENCES|CHECK)\b",
    rf"\bCREATE\s+TABLE\b[^;]*[(,]\s*\w+\s+({NO_COLUMN_TYPES})\b",
    rf"\bALTER\s+TABLE\b[^;]*\bADD\s+\w+\s+({NO_COLUMN_TYPES})\b",
    r"\bCOLLATE\s+(?!DATABASE_DEFAULT\b|Latin1_General_100_(BIN2|CI_AS_KS_WS_SC)_UTF8\b)\w+",
]


@functools.cache
def parser():
    """One process, as the grammar gets quicker with each batch that it has seen."""
    modules = REPOSITORY / ".deps" / "grammar" / "node_modules"
    assert modules.exists(), "`make test-interop` installs the grammar"
    process = subprocess.Popen(
        ["node", Path(__file__).with_name("parse_tsql.js")],
        env={**os.environ, "NODE_PATH": str(modules)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(process.communicate)
    return process


def syntax_errors(batches):
    print(json.dumps(list(batches)), file=parser().stdin, flush=True)
    return [error for errors in json.loads(parser().stdout.readline()) for error in errors]


def warehouse_faults(batch):
    code = LITERAL_OR_NAME.sub(" x ", batch)
    found = (re.search(pattern, code, re.IGNORECASE) for pattern in NOT_IN_A_WAREHOUSE)
    return [match[0] for match in found if match]
