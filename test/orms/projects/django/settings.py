import os

SECRET_KEY = "for tests"
INSTALLED_APPS = ["shop"]
TIME_ZONE = os.environ["TZ"]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": os.environ["PGDATABASE"],
        "TIME_ZONE": os.environ["SESSION_ZONE"],
    }
}
