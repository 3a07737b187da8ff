"""The companies of the Indonesia Stock Exchange, and finding them in headlines."""

from isyarat.models.companies.linker import Link, Linker
from isyarat.models.companies.table import Company, load_companies
from isyarat.models.companies.title import Title

__all__ = ["Company", "Link", "Linker", "Title", "load_companies"]
