"""While it is imported, this module waits for a thread that imports it too."""

import threading

RATES = {}


def load_rates():
    from reports import warm_on_import
    warm_on_import.RATES["EUR"] = 1


def warm_up():
    loader = threading.Thread(target=load_rates)
    loader.start()
    print("ready")
    loader.join()


warm_up()
