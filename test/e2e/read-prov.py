"""Reads PROV-JSON with the `prov` library, and prints what it understood as JSON."""
import json
import sys

from prov.model import ProvDocument

document = ProvDocument.deserialize(content=sys.stdin.read(), format="json")
assert ProvDocument.deserialize(content=document.serialize(format="json"), format="json") == document
print(json.dumps([
    {
        "kind": record.get_type().localpart,
        "id": record.identifier and str(record.identifier),
        "ends": [str(value) for _, value in record.formal_attributes[:2]] if record.is_relation() else [],
        "attributes": {str(name): str(value) for name, value in record.extra_attributes},
    }
    for record in document.get_records()
]))
