"""Creating projects and letting people in."""

from django.db import transaction
from django.utils.text import slugify

from slantlab_annotations.accounts.credentials import create_account
from slantlab_annotations.accounts.models import User
from slantlab_annotations.http import ConflictError
from slantlab_annotations.projects.models import Project, Role
from slantlab_ml.errors import SlantlabError

LONGEST_NAME = 100


def find_project(name: str) -> Project:
    if not (project := Project.objects.filter(slug=_slug(name)).first()):
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)) or "none yet"
        raise SlantlabError(f"There is no project called {name!r}. Projects: {known}.")
    return project


def find_or_create_project(name: str) -> tuple[Project, bool]:
    return Project.objects.get_or_create(slug=_slug(name), defaults={"name": name.strip()})


def create_project(name: str) -> Project:
    project, created = find_or_create_project(name)
    if not created:
        raise ConflictError(f"There is already a project called {project.name!r}.")
    return project


@transaction.atomic
def set_role(project: Project, username: str, role: str) -> tuple[User, str | None]:
    """Returns the member, and their password if the account is new."""
    known = User.objects.filter(username__iexact=username).first()
    user, password = (known, None) if known else create_account(username)
    project.memberships.update_or_create(user=user, defaults={"role": Role(role)})
    return user, password


def _slug(name: str) -> str:
    slug = slugify(name, allow_unicode=True)
    if not slug or max(len(slug), len(name)) > LONGEST_NAME:
        raise SlantlabError(f"A project's name needs a letter or a digit, and at most {LONGEST_NAME} characters.")
    return slug
