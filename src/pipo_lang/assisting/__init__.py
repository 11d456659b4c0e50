"""What an editor asks about a `.pipo` file, answered on any text, however unfinished.

Text here has LF line ends and no BOM, and a place in it is an offset in characters.
"""
