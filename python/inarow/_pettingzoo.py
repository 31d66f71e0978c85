"""A game as a PettingZoo environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from inarow._native import Position

AGENTS = ["player_0", "player_1"]


class Environment(AECEnv):
    """See `inarow.env`. Its `position` is the game so far, for an `Engine` to analyse."""

    metadata = {"name": "inarow_v0", "render_modes": ["ansi", "human"], "is_parallelizable": False}

    def __init__(self, game: str, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, "ansi", "human"):
            raise ValueError(f"render_mode is 'ansi', 'human' or None, and not {render_mode!r}")
        self.render_mode = render_mode
        self.position = Position(game)
        self.possible_agents = list(AGENTS)
        height, width = self.position.height, self.position.width
        self.action_count = width if self.position.gravity else height * width
        self.action_spaces = {agent: spaces.Discrete(self.action_count) for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (height, width, 2), np.int8),
                action_mask=spaces.Box(0, 1, (self.action_count,), np.int8),
            )
            for agent in AGENTS
        }
        self.reset()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def action_of(self, move: str) -> int:
        """The action that plays a move here, such as an engine's."""
        return self.position.cell_of(move) % self.action_count

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.position = Position(self.position.game)
        self.agents = list(AGENTS)
        self.agent_selection = AGENTS[0]
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}

    def legal_actions(self) -> NDArray[np.bool_]:
        return np.asarray(self.position.legal_mask().reshape(-1, self.action_count).any(0))

    def observe(self, agent: str) -> dict[str, NDArray[np.int8]]:
        stones = self.position.board() * (1 if agent == AGENTS[0] else -1)
        may_act = agent == self.agent_selection and not self.terminations.get(agent, True)
        return {
            "observation": np.stack([stones == 1, stones == -1], axis=2).astype(np.int8),
            "action_mask": (self.legal_actions() & may_act).astype(np.int8),
        }

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        if not self.action_spaces[agent].contains(action):
            raise ValueError(f"an action is from 0 to {self.action_count - 1}, not {action!r}")
        opponent = AGENTS[1 - AGENTS.index(agent)]
        if not self.legal_actions()[int(action)]:
            self.end_with(opponent)
        elif self.position.play(self.position.move_at(int(action))).result:
            winner = self.position.winner
            self.end_with(None if winner is None else AGENTS[winner])
        self.agent_selection = opponent
        if self.render_mode == "human":
            self.render()

    def end_with(self, winner: str | None) -> None:
        self.terminations = dict.fromkeys(AGENTS, True)
        if winner is not None:
            self.rewards = {agent: 1.0 if agent == winner else -1.0 for agent in AGENTS}
            self._accumulate_rewards()

    def render(self) -> str | None:
        if self.render_mode == "human":
            print(self.position, end="\n\n")
        return str(self.position) if self.render_mode == "ansi" else None

    def close(self) -> None:
        pass
