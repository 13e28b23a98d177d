"""Django: a view reads a table."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpResponse
from django.urls import path


def orders(request):
    with connection.cursor() as cursor:
        cursor.execute("select * from orders")
        return HttpResponse(str(cursor.fetchall()))


settings.configure(ROOT_URLCONF=__name__, SECRET_KEY="test", ALLOWED_HOSTS=["*"],
                   DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}})
urlpatterns = [path("orders", orders)]
app = get_wsgi_application()
