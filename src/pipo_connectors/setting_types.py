"""Types that the settings of several connectors share."""

from typing import Annotated, Literal

from pipo_lang.model.fields import Limits, Shape, Size

__all__ = ["Delimiter", "Headers", "LargestAnswer", "Method", "Statuses", "Text"]

Text = Annotated[str, Limits(minLength=1)]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Delimiter = Annotated[str, Shape(r'^[^"\r\n]$', "one character, such as ;")]
Headers = Annotated[dict[str, str], "Request headers."]
Statuses = Annotated[
    list[int | str], "The statuses that pass, as `204`, `2xx` or `200-299`. Default: any 2xx."
]
LargestAnswer = Annotated[Size, "The largest answer, once unzipped."]
