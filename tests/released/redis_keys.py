"""All that a Redis holds, as JSON that any version of the server takes. Bytes are Latin-1 text."""

from itertools import chain


def dump(client):
    """The commands that would write it all again."""
    commands = []
    for key in sorted(client.keys()):
        match client.type(key):
            case b"string":
                commands.append(["SET", key, client.get(key)])
            case b"list":
                commands.append(["RPUSH", key, *client.lrange(key, 0, -1)])
            case b"set":
                commands.append(["SADD", key, *sorted(client.smembers(key))])
            case b"hash":
                commands += [["HSET", key, *pair] for pair in client.hgetall(key).items()]
            case b"zset":
                scored = client.zrange(key, 0, -1, withscores=True)
                commands += [["ZADD", key, score, member] for member, score in scored]
            case b"stream":
                for id, fields in client.xrange(key):
                    commands.append(["XADD", key, id, *chain(*fields.items())])
            case other:
                raise ValueError(f"{key} is a {other}")
        if (left := client.pttl(key)) > 0:
            commands.append(["PEXPIRE", key, left])
    return [[x.decode("latin-1") if isinstance(x, bytes) else x for x in c] for c in commands]


def restore(client, commands):
    for command in commands:
        client.execute_command(*(str(word).encode("latin-1") for word in command))
