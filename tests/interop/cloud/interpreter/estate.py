"""What stands in for the world outside the pipelines: databases and folders, by their address."""

from dataclasses import dataclass, field

from .errors import require


@dataclass
class Estate:
    """Each store is listed under its connector and the values that a pipeline has to name it by:

    ("SqlServer" or "AzureSql", Fabric connection or host, database)    a Database
    ("Warehouse", endpoint, item id)                                    a Database
    ("FabricSqlDatabase", Fabric connection, item id)                   a Database
    ("Lakehouse", workspace id, item id)                                a Path, above Files/
    ("AzureBlobFS", url)                                                a Path, above the containers
    ("Rest", url), or ("Rest", Fabric connection, None)                 a web.Connection
    ("Secret", vault's URL, name)                                       the value that a Web reads
    ("Endpoint", URL or Fabric connection)                              whether it takes messages
    """

    stores: dict = field(default_factory=dict)
    secrets: set = field(default_factory=set)  # (vault's URL, name)
    sent: list = field(default_factory=list)  # (address, message)
    # Takes the less convenient of two readings where the documentation is silent: an empty SQL
    # parameter arrives as NULL, and Parquet gets wide decimals, INT96 times and no dates.
    harsh: bool = False

    def find(self, *address):
        require(address in self.stores, f"nothing is at {address}, only at {list(self.stores)}")
        return self.stores[address]


@dataclass
class Dataset:
    """A dataset with its expressions computed and its store found."""

    type: str
    properties: dict
    connector: str
    store: object
