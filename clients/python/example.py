from outlive import Outlive, Work, definition_of

outlive = Outlive()  # reads OUTLIVE_URL and OUTLIVE_KEY
outcome = outlive.propose("credit", {"account": "c3", "amount": 2500}, key="ticket-3")
print(outcome.kind, outcome.advice)


def settle(work: Work) -> bool:
    work.propose("credit", {"account": "c4", "amount": 2500}, key="ticket-4")
    return work.close()


definition = definition_of(model="m1", prompt="You settle tickets.")
print(outlive.with_work(settle, id="ticket-4", objective="Credit the customer", definition=definition))
